package dev.serai.http;

import io.netty.buffer.Unpooled;
import io.netty.channel.ChannelDuplexHandler;
import io.netty.channel.ChannelHandlerContext;
import io.netty.channel.ChannelPipeline;
import io.netty.channel.ChannelPromise;
import io.netty.channel.socket.DuplexChannel;
import io.netty.util.ReferenceCountUtil;
import java.nio.channels.ClosedChannelException;
import java.util.concurrent.Future;
import java.util.concurrent.TimeUnit;

/**
 * Closes a connection in stages (RFC 9112, section 9.6). A socket that is closed while input arrives answers with a reset, which fails the
 * client's write and can destroy the response that it has not read yet. So a close only ends the output, and input is discarded until the
 * client closes, falls silent or runs out of time.
 *
 * <p>This handler comes first in the pipeline, and so sees every close by Serai or by Vert.x. To the other handlers the connection is
 * closed at once. They are removed, which frees the request that they hold.
 */
final class LingeringClose extends ChannelDuplexHandler {
    private static final int MAX_SILENT_SECONDS = 5;

    private final long maxSeconds;
    private boolean lingering;

    /** These count the runs of a timer and not the clock, so the time in which a busy event loop reads nothing is not the client's. */
    private int seconds, silentSeconds;

    LingeringClose(long maxSeconds) {
        this.maxSeconds = maxSeconds;
    }

    @Override
    public void close(ChannelHandlerContext context, ChannelPromise promise) {
        if (!context.channel().isActive()) {
            context.close(promise);
            return;
        }
        if (!lingering) {
            linger(context);
        }
        // The close may come from within a handler, which cannot be removed until it has returned.
        context.executor().execute(() -> {
            removeOtherHandlers(context);
            promise.trySuccess();
        });
    }

    @Override
    public void channelRead(ChannelHandlerContext context, Object message) {
        if (lingering) {
            silentSeconds = 0;
            ReferenceCountUtil.release(message);
        } else {
            context.fireChannelRead(message);
        }
    }

    @Override
    public void write(ChannelHandlerContext context, Object message, ChannelPromise promise) {
        if (lingering) {
            ReferenceCountUtil.release(message);
            promise.tryFailure(new ClosedChannelException());
        } else {
            context.write(message, promise);
        }
    }

    /** Netty itself closes a connection whose read has failed. */
    @Override
    public void exceptionCaught(ChannelHandlerContext context, Throwable cause) {
        if (!lingering) {
            context.fireExceptionCaught(cause);
        }
    }

    private void linger(ChannelHandlerContext context) {
        lingering = true;
        Future<?> timer =
                context.executor().scheduleWithFixedDelay(() -> onSecondPassed(context), 1, 1, TimeUnit.SECONDS);
        context.channel().closeFuture().addListener(closed -> timer.cancel(false));
        context.writeAndFlush(Unpooled.EMPTY_BUFFER)
                .addListener(sent -> ((DuplexChannel) context.channel()).shutdownOutput());
    }

    private void onSecondPassed(ChannelHandlerContext context) {
        seconds++;
        silentSeconds++;
        if (seconds >= maxSeconds || silentSeconds >= MAX_SILENT_SECONDS) {
            context.close();
        }
    }

    /** If the socket has closed meanwhile, Netty tells the other handlers itself. */
    private void removeOtherHandlers(ChannelHandlerContext context) {
        if (!context.channel().isOpen()) {
            return;
        }
        context.fireChannelInactive();
        ChannelPipeline pipeline = context.pipeline();
        while (!equals(pipeline.last())) {
            pipeline.removeLast();
        }
        context.channel().config().setAutoRead(true);
    }
}
