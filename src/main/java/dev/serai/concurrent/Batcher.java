package dev.serai.concurrent;

import java.util.ArrayList;
import java.util.List;
import java.util.function.Consumer;

/**
 * A thread that takes everything queued since its last turn as one group. While one group is being written the next
 * one forms, so groups grow with the load and a lone item never waits. It starts with the first item. Callers bound how much they queue.
 */
public final class Batcher<T> implements AutoCloseable {
    private final Consumer<List<T>> handler;
    private final Thread thread;
    private final Object lock = new Object();
    private List<T> queued = new ArrayList<>();
    private boolean started;
    private boolean closed;

    /** @param handler answers for every item, and does not throw */
    public Batcher(String name, Consumer<List<T>> handler) {
        this.handler = handler;
        thread = Threads.named(name).newThread(this::run);
    }

    /** False once closed. */
    public boolean offer(T item) {
        synchronized (lock) {
            if (!closed) {
                if (!started) {
                    started = true;
                    thread.start();
                }
                queued.add(item);
                lock.notifyAll();
            }
            return !closed;
        }
    }

    /** Waits for what is queued to be handled. */
    @Override
    public void close() {
        synchronized (lock) {
            closed = true;
            lock.notifyAll();
        }
        try {
            thread.join();
        } catch (InterruptedException e) {
            Thread.currentThread().interrupt();
        }
    }

    private void run() {
        try {
            for (List<T> group = take(); !group.isEmpty(); group = take()) {
                handler.accept(group);
            }
        } catch (InterruptedException e) {
            Thread.currentThread().interrupt();
        }
    }

    private List<T> take() throws InterruptedException {
        synchronized (lock) {
            while (queued.isEmpty() && !closed) {
                lock.wait();
            }
            List<T> group = queued;
            queued = new ArrayList<>();
            return group;
        }
    }
}
