package dev.serai.operate;

import dev.serai.catalog.Start;
import dev.serai.catalog.Subscription;
import dev.serai.delivery.Pulse;
import dev.serai.delivery.Steering;
import dev.serai.engine.UnusableEngineException;
import java.util.List;
import java.util.function.Consumer;

/** Pauses, resumes, skips and rewinds a subscription, in every engine and so on every instance. Blocks. */
public record Controls(Running bus, Subscription subscription) {
    public void pause() {
        each(steering -> steering.pause(subscription));
    }

    public void resume() {
        each(steering -> steering.resume(subscription));
    }

    public void skip() {
        each(Steering::tend);
        Pulse pulse = bus.scheduler().pulses(List.of(subscription.key())).join().get(subscription.key());
        if (pulse == null || pulse.state() != Pulse.State.HALTED) {
            throw new Rejection(
                    Rejection.Kind.CONFLICT,
                    "the subscription " + subscription.name() + " has not halted, so there is no event to skip");
        }
        each(steering -> steering.skip(subscription));
    }

    public void rewind(Start to) {
        try {
            each(steering -> steering.check(subscription, to));
        } catch (UnusableEngineException e) {
            throw new Rejection(Rejection.Kind.INVALID, String.valueOf(e.getMessage()));
        }
        each(steering -> steering.rewind(subscription, to));
    }

    private void each(Consumer<Steering> order) {
        bus.readyEngines().forEach(engine -> order.accept(engine.steering()));
    }
}
