package dev.serai.chaos;

import static org.awaitility.Awaitility.await;

import dev.serai.engine.LogConsumer;
import dev.serai.testing.BrokerCluster;
import dev.serai.testing.ChildProcess;
import dev.serai.testing.KinesisServer;
import dev.serai.testing.Publishers;
import dev.serai.testing.TcpProxy;
import java.io.IOException;
import java.net.URI;
import java.net.http.HttpRequest;
import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.Collections;
import java.util.Deque;
import java.util.List;
import java.util.Map;
import java.util.Random;
import java.util.TreeMap;
import java.util.function.Consumer;

/** Injects faults. Each fault is undone before {@link #inject} returns, but the bus has often not recovered when the next fault begins. */
final class FaultInjector {
    @FunctionalInterface
    interface Fault {
        void inject() throws Exception;
    }

    private final Map<String, Fault> faults = new TreeMap<>();
    private final Deque<String> remainingKinds = new ArrayDeque<>();
    private final Cluster cluster;
    private final Subscriber subscriber;
    private final Random random;
    private int reshardings;

    FaultInjector(Cluster cluster, Subscriber subscriber, Map<String, Fault> furtherFaults, Random random) {
        faults.putAll(furtherFaults);
        this.cluster = cluster;
        this.subscriber = subscriber;
        this.random = random;
        faults.put("kill", () -> restart(ChildProcess::kill));
        faults.put("rebalance", () -> restart(ChildProcess::stop));
        faults.put("freeze", this::freeze);
        faults.put("full-disk", this::fillDisk);
        faults.put("sqs-outage", () -> disconnect(List.of(cluster.sqsProxy), random.nextBoolean()));
        faults.put("subscriber-hangs", () -> misbehave(Subscriber.Behaviour.HANGS));
        faults.put("subscriber-flaps", () -> misbehave(Subscriber.Behaviour.FLAPS));
        faults.put("subscriber-rambles", () -> misbehave(Subscriber.Behaviour.RESPONDS_ENDLESSLY));
        faults.put("edit", this::edit);
        faults.put("rewind", this::rewind);
        if (cluster.broker != null) {

            faults.put("cut", () -> disconnect(cluster.brokerProxies, false));
            faults.put("stall", () -> disconnect(cluster.brokerProxies, true));
            faults.put("postgres-outage", () -> disconnect(List.of(cluster.storeProxy), random.nextBoolean()));
        }
        if (cluster.broker != null && !(cluster.broker instanceof BrokerCluster)) {
            faults.put("broker-restart", this::restartBroker);
        }
        if (cluster.broker instanceof KinesisServer kinesis) {
            faults.put("reshard", () -> reshard(kinesis));
        }
    }

    /** Returns the next kind of fault. Every allowed kind comes once before any is repeated. An empty list allows all kinds. */
    String next(List<String> allowedKinds) {
        if (remainingKinds.isEmpty()) {
            List<String> kinds = new ArrayList<>(faults.keySet());
            kinds.removeIf(kind -> !allowedKinds.isEmpty() && !allowedKinds.contains(kind));
            if (kinds.isEmpty()) {
                throw new IllegalArgumentException("this engine's faults are " + faults.keySet());
            }
            Collections.shuffle(kinds, random);
            remainingKinds.addAll(kinds);
        }
        return remainingKinds.remove();
    }

    void inject(String kind) throws Exception {
        faults.get(kind).inject();
    }

    private void restart(Consumer<ChildProcess> terminate) throws InterruptedException {
        Instance instance = randomInstance();
        terminate.accept(instance.process());
        Thread.sleep(random.nextInt(1000));
        instance.start();
    }

    private void freeze() throws InterruptedException {
        ChildProcess process = randomInstance().process();
        process.signal("STOP");
        holdFaultSometimesPastTheLease();
        process.signal("CONT");
    }

    private void fillDisk() throws InterruptedException {
        Instance instance = randomInstance();
        instance.setDiskFull(true);
        holdFault();
        instance.setDiskFull(false);
    }

    private void disconnect(List<TcpProxy> proxies, boolean stall) throws IOException, InterruptedException {
        for (TcpProxy proxy : proxies) {
            if (stall) {
                proxy.stall();
            } else {
                proxy.cut();
            }
        }
        if (proxies.equals(cluster.brokerProxies)) {
            holdFaultSometimesPastTheLease();
        } else {
            holdFault();
        }
        proxies.forEach(TcpProxy::mend);
    }

    private void misbehave(Subscriber.Behaviour behaviour) throws InterruptedException {
        String subscription = Resources.EXPECTATIONS
                .get(random.nextInt(Resources.EXPECTATIONS.size()))
                .name();
        subscriber.setBehaviour(subscription, behaviour);
        holdFault();
        subscriber.setBehaviour(subscription, Subscriber.Behaviour.HEALTHY);
    }

    private void edit() throws InterruptedException {
        cluster.edit(cluster.resources.edited(random));
        Thread.sleep(1000);
        holdFault();
        cluster.edit(cluster.resources.original());
    }

    private void rewind() {
        URI command = randomInstance()
                .url()
                .resolve("/api/resources/v1/subscriptions/" + Resources.REWOUND + "/rewind?offset=0");
        await().ignoreExceptions()
                .until(() -> Publishers.send(
                                        HttpRequest.newBuilder(command).POST(HttpRequest.BodyPublishers.noBody()),
                                        "Authorization",
                                        "Bearer " + Resources.token(Resources.MAIN_NAMESPACE))
                                .statusCode()
                        == 200);
    }

    private void restartBroker() throws InterruptedException {
        cluster.broker.kill();
        Thread.sleep(random.nextInt(1000));
        cluster.broker.start();
    }

    /** Splits an open shard, or on every second call merges the two halves again. */
    private void reshard(KinesisServer kinesis) {
        int newest = kinesis.shards(cluster.log).size() - 1;
        if (reshardings++ % 2 == 0) {
            kinesis.split(cluster.log, newest);
        } else {
            kinesis.merge(cluster.log, newest - 1, newest);
        }
    }

    private void holdFaultSometimesPastTheLease() throws InterruptedException {
        Thread.sleep(random.nextInt(3) == 0 && cluster.broker != null ? LogConsumer.LEASE.toMillis() + 1000 : 0);
        holdFault();
    }

    private void holdFault() throws InterruptedException {
        Thread.sleep(random.nextInt(300, 3000));
    }

    private Instance randomInstance() {
        return cluster.instances.get(random.nextInt(cluster.instances.size()));
    }
}
