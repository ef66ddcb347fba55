package dev.serai;

/**
 * A {@link Handler} of decoded data.
 *
 * @param <T> what the data is decoded to
 */
@FunctionalInterface
public interface DataHandler<T> {
    void handle(T data) throws Exception;
}
