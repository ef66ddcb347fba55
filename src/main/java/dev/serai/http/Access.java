package dev.serai.http;

import dev.serai.admission.Caller;
import dev.serai.admission.Clients;
import dev.serai.event.Event;
import dev.serai.resource.ClientSpec;
import io.vertx.core.http.HttpHeaders;
import io.vertx.core.http.HttpServerRequest;
import java.util.Locale;
import java.util.Set;
import java.util.function.Consumer;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;

/** Finds who is calling. Until a Client is declared the listener is on loopback alone, and anybody there may do anything. */
final class Access {
    private static final String BEARER = "Bearer ";

    private final Supplier<Clients> declared;
    private final Clients.Client local;

    Access(Supplier<Clients> declared, String bus) {
        this.declared = declared;
        this.local = new Clients.Client(
                Caller.of(Caller.Kind.LOCAL, Event.DEFAULT_NAMESPACE, bus), Set.of(ClientSpec.Role.ADMIN));
    }

    /** The client, or null once {@code refuse} has been told why there is none with that role. */
    Clients.@Nullable Client client(HttpServerRequest request, ClientSpec.Role role, Consumer<Problem> refuse) {
        Clients clients = declared.get();
        if (clients.isEmpty()) {
            return local;
        }
        String token = token(request);
        Clients.Client client = clients.find(token);
        if (client != null && client.may(role)) {
            return client;
        }
        refuse.accept(
                token == null
                        ? new Problem(401, "this needs a Client's token, as Authorization: Bearer TOKEN")
                        : client == null
                                ? new Problem(401, "no Client has this token")
                                : new Problem(
                                        403,
                                        client.caller() + " lacks the role "
                                                + role.name().toLowerCase(Locale.ROOT)));
        return null;
    }

    /** The CloudEvents webhook specification also lets a sender put it in the query. Another scheme is a wrong token. */
    private static @Nullable String token(HttpServerRequest request) {
        String header = request.getHeader(HttpHeaders.AUTHORIZATION);
        if (header == null) {
            return Queries.value(request, "access_token");
        }
        return header.regionMatches(true, 0, BEARER, 0, BEARER.length())
                ? header.substring(BEARER.length()).strip()
                : "";
    }
}
