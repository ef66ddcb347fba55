package dev.serai.camel;

import dev.serai.deadletter.DeadLetter;
import dev.serai.deadletter.Doomed;
import dev.serai.delivery.Attempt;
import dev.serai.delivery.Reading;
import dev.serai.event.Event;
import dev.serai.event.Limits;
import dev.serai.event.Normaliser;
import java.util.List;
import java.util.Map;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CompletionException;
import java.util.concurrent.Executor;
import java.util.function.Consumer;
import org.apache.camel.AsyncCallback;
import org.apache.camel.Exchange;
import org.apache.camel.Message;

/** The steps of the publish, feed, dispatch, deliver and dead-letter routes. */
final class Steps {
    private static final Normaliser REWRITTEN = new Normaliser(Limits.WIDEST, "/serai/routes");

    private final Bus bus;

    Steps(Bus bus) {
        this.bus = bus;
    }

    Map<String, Step> byName() {
        return Map.of(
                "normalize",
                immediate(this::normalize),
                "admit",
                immediate(this::admit),
                "append",
                this::append,
                "route",
                immediate(exchange -> take(exchange, "serai:route")),
                "copy",
                immediate(exchange -> take(exchange, "serai:copy")),
                "deliver",
                Steps::deliver,
                "letter",
                immediate(Steps::letter),
                "store",
                this::store);
    }

    private static Step immediate(Consumer<Exchange> work) {
        return (exchange, callback) -> {
            work.accept(exchange);
            return Step.Progress.DONE;
        };
    }

    private void normalize(Exchange exchange) {
        Message message = exchange.getMessage();
        if (Exchanges.work(exchange) instanceof Reading reading) {
            if (!(message.getBody() instanceof Event)) {
                message.setBody(reading.normalise(Exchanges.raw(message)));
            }
        } else {
            setEvents(message, published(message));
        }
    }

    private void admit(Exchange exchange) {
        List<Event> events = published(exchange.getMessage());
        String namespace =
                Exchanges.work(exchange) instanceof PublishRoute.Request request ? request.feedNamespace() : null;
        setEvents(
                exchange.getMessage(),
                namespace == null
                        ? bus.publisher().admit(events)
                        : bus.publisher().admitFromFeed(events, namespace));
    }

    private Step.Progress append(Exchange exchange, AsyncCallback callback) {
        List<Event> events = published(exchange.getMessage());
        if (!(Exchanges.work(exchange) instanceof PublishRoute.Request request)) {
            // The caller's route may block, and the engine's own threads must not.
            CompletableFuture<Void> appended = bus.publisher().append(events);
            return await(appended, appended.defaultExecutor(), () -> {}, exchange, callback);
        }
        // Behind the other requests that the event loop has ready, so that the engine gets them as one group.
        request.thread()
                .execute(() -> await(
                        bus.publisher().append(events), request.thread(), request::markStored, exchange, callback));
        return Step.Progress.CALLS_BACK;
    }

    private static void take(Exchange exchange, String step) {
        Exchanges.work(exchange, Reading.class, step).take(event(exchange.getMessage()));
    }

    private static Step.Progress deliver(Exchange exchange, AsyncCallback callback) {
        Exchanges.work(exchange, Attempt.class, "serai:deliver").send(event(exchange.getMessage()), failure -> {
            if (failure != null) {
                exchange.setException(new DeliveryFailedException(failure));
            }
            callback.done(false);
        });
        return Step.Progress.CALLS_BACK;
    }

    private static void letter(Exchange exchange) {
        exchange.getMessage()
                .setBody(Exchanges.work(exchange, Doomed.class, "serai:letter").letter(Exchanges.fault(exchange)));
    }

    private Step.Progress store(Exchange exchange, AsyncCallback callback) {
        Doomed doomed = Exchanges.work(exchange, Doomed.class, "serai:store");
        if (!(exchange.getMessage().getBody() instanceof DeadLetter letter)) {
            throw new IllegalStateException("serai:store needs the body that serai:letter makes");
        }
        return await(bus.deadLetters().store(letter), Runnable::run, doomed::markStored, exchange, callback);
    }

    private static Step.Progress await(
            CompletableFuture<?> write,
            Executor thread,
            Runnable markStored,
            Exchange exchange,
            AsyncCallback callback) {
        write.whenComplete((result, failure) -> thread.execute(() -> {
            if (failure == null) {
                markStored.run();
            } else {
                exchange.setException(failure instanceof CompletionException ? failure.getCause() : failure);
            }
            callback.done(false);
        }));
        return Step.Progress.CALLS_BACK;
    }

    /** A user's step may have replaced the event with its JSON. */
    private static Event event(Message message) {
        return message.getBody() instanceof Event event
                ? event
                : REWRITTEN.normalise(
                        Exchanges.raw(message), () -> message.getExchange().getExchangeId());
    }

    private List<Event> published(Message message) {
        Object body = message.getBody();
        if (body instanceof Event event) {
            return List.of(event);
        }
        if (body instanceof List<?> list && list.stream().allMatch(Event.class::isInstance)) {
            return list.stream().map(Event.class::cast).toList();
        }
        return bus.publisher().normalise(Exchanges.raw(message));
    }

    private static void setEvents(Message message, List<Event> events) {
        message.setBody(events.size() == 1 ? events.get(0) : events);
    }
}
