package dev.serai.http;

import java.time.Duration;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.atomic.AtomicLong;
import org.jspecify.annotations.Nullable;

/** Limits the total memory of the requests that are being read or processed. Thread-safe. */
public final class InFlightBytes {
    private final long maxBytes;
    private final String detailWhenFull;
    private final AtomicLong usedBytes = new AtomicLong();
    private volatile boolean closed;

    /** {@code detailWhenFull} is the detail of the 429 response to a request that would exceed {@code maxBytes}. */
    public InFlightBytes(long maxBytes, String detailWhenFull) {
        this.maxBytes = maxBytes;
        this.detailWhenFull = detailWhenFull;
    }

    public long used() {
        return usedBytes.get();
    }

    /** Reserves the bytes and returns null, or returns the refusal to answer with. */
    @Nullable
    Problem reserve(long bytes) {
        if (closed) {
            return new Problem(503, "nothing was stored: the bus is stopping");
        }
        if (usedBytes.addAndGet(bytes) > maxBytes) {
            release(bytes);
            return new Problem(429, detailWhenFull);
        }
        return null;
    }

    void release(long bytes) {
        if (usedBytes.addAndGet(-bytes) == 0 && closed) {
            synchronized (this) {
                notifyAll();
            }
        }
    }

    /** Refuses all further reservations, and waits until the requests in flight have released their bytes. */
    public synchronized void drain(Duration timeout) throws InterruptedException {
        closed = true;
        long deadline = System.nanoTime() + timeout.toNanos();
        while (usedBytes.get() > 0 && deadline - System.nanoTime() > 0) {
            TimeUnit.NANOSECONDS.timedWait(this, deadline - System.nanoTime());
        }
    }
}
