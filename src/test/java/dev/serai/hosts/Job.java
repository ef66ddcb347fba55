package dev.serai.hosts;

import dev.serai.Serai;
import dev.serai.Subscription;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Instant;
import java.util.List;
import java.util.Set;
import java.util.concurrent.BlockingQueue;
import java.util.concurrent.LinkedBlockingQueue;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.TimeoutException;
import java.util.concurrent.locks.LockSupport;
import java.util.function.BooleanSupplier;
import java.util.function.Supplier;
import org.apache.camel.CamelContext;
import org.apache.camel.builder.RouteBuilder;
import org.apache.camel.impl.DefaultCamelContext;

/** What each host application does. It has only Serai, Camel and the JDK, and prints what the test checks. */
public class Job extends RouteBuilder {
    /** The data of its events. */
    public record Order(int id, Instant placed) {}

    private final BlockingQueue<String> heard = new LinkedBlockingQueue<>();

    @Override
    public void configure() {
        Set<Thread> before = Thread.getAllStackTraces().keySet();
        Serai bus = Serai.on(getContext()).port(0).build();
        bus.subscribe(
                "invoices",
                "order.*",
                event -> heard.add("handled " + event.data(Order.class).id()));
        from("serai:subscription:failing?types=order.paid&maxAttempts=1")
                .throwException(new IllegalStateException("no"));
        from("serai:subscription:fed?types=fed")
                .process(exchange -> heard.add("fed " + exchange.getMessage().getHeader("CamelCloudEventID")));
        Thread job = new Thread(() -> run(bus, before), "job");
        // Quarkus exits once its context has stopped.
        Runtime.getRuntime().addShutdownHook(new Thread(() -> {
            while (job.isAlive()) {
                LockSupport.parkNanos(TimeUnit.MILLISECONDS.toNanos(50));
            }
        }));
        job.start();
    }

    private void run(Serai bus, Set<Thread> before) {
        try {
            until(getContext()::isStarted);
            bus.ready().get(1, TimeUnit.MINUTES);
            CamelContext second = new DefaultCamelContext();
            Serai other = Serai.on(second)
                    .name("other")
                    .data(Path.of("other"))
                    .config(Files.createDirectories(Path.of("empty")))
                    .build();
            other.subscribe(Subscription.named("invoices"), event -> heard.add("other " + event.getType()));
            second.start();
            other.publish(other.event("order.own", null));
            Order order = new Order(42, Instant.now());
            bus.publish(List.of(
                    bus.event("order.created", order).withKey("k42"),
                    bus.event("order.paid", order).withKey("k42")));
            until(() -> heard.size() >= 4 && !bus.deadLetters().list(1).isEmpty());
            bus.repair("failing", event -> heard.add("repaired " + event.getType()));
            second.stop();
            getContext().stop();
            System.out.println("heard: " + heard.stream().sorted().toList());
            Supplier<List<String>> left = () -> Thread.getAllStackTraces().keySet().stream()
                    .filter(thread -> !before.contains(thread))
                    .map(Thread::getName)
                    .filter(name -> name.matches("(?i).*(serai|kafka|vert|netty|camel|global).*"))
                    .toList();
            try {
                until(() -> left.get().isEmpty());
            } finally {
                System.out.println("threads: " + left.get());
            }
        } catch (Exception e) {
            System.out.println("failed with " + heard);
            e.printStackTrace(System.out);
        } finally {
            System.out.println("the job has ended");
        }
    }

    private static void until(BooleanSupplier condition) throws TimeoutException {
        long deadline = System.nanoTime() + TimeUnit.MINUTES.toNanos(1);
        while (!condition.getAsBoolean()) {
            if (System.nanoTime() - deadline > 0) {
                throw new TimeoutException();
            }
            LockSupport.parkNanos(TimeUnit.MILLISECONDS.toNanos(50));
        }
    }
}
