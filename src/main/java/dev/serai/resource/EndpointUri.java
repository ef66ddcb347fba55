package dev.serai.resource;

import dev.serai.event.Excerpt;
import java.util.List;
import java.util.Locale;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import org.apache.camel.CamelContext;
import org.apache.camel.Component;
import org.apache.camel.Endpoint;
import org.apache.camel.PropertyBindingException;
import org.apache.camel.util.URISupport;

/** An address from a resource. It may hold secrets, so it prints without its user, password and options. */
public record EndpointUri(String text) {
    private static final Pattern UNKNOWN_OPTIONS = Pattern.compile("Unknown parameters=\\[\\{(.*)}]", Pattern.DOTALL);
    private static final String DEFAULT_CREDENTIALS = "useDefaultCredentialsProvider";

    /** In lower case. An address without a colon, such as {@code local}, is all scheme. */
    public String scheme() {
        return text.split("[:?]", 2)[0].toLowerCase(Locale.ROOT);
    }

    /** What lies between the scheme and the options. */
    public String path() {
        return text.split("\\?", 2)[0].substring(scheme().length()).replaceFirst("^:(//)?", "");
    }

    /** This address with a Camel option added, unless it has one of that name. */
    public EndpointUri withDefault(String option, String value) {
        return has(option) ? this : new EndpointUri(text + (text.contains("?") ? "&" : "?") + option + "=" + value);
    }

    private boolean has(String option) {
        return text.contains("?" + option + "=") || text.contains("&" + option + "=");
    }

    public boolean isHttp() {
        return text.regionMatches(true, 0, "http:", 0, 5) || text.regionMatches(true, 0, "https:", 0, 6);
    }

    /**
     * A configured endpoint that is not started, is connected to nothing, and is shared with no route.
     *
     * @throws IllegalArgumentException with a message that is safe to show
     */
    public Endpoint create(CamelContext context) {
        Component component = scheme().matches("[a-z][a-z0-9+.-]*") ? context.getComponent(scheme()) : null;
        if (component == null) {
            throw new IllegalArgumentException("no Camel component on the class path has the scheme "
                    + Excerpt.quote(scheme()) + "; write an address such as http://host/path or log:name");
        }
        try {
            component.init();
            String uri = scheme() + text.substring(scheme().length());
            return component.createEndpoint(component.useRawUri() ? uri : URISupport.normalizeUri(uri));
        } catch (Exception e) {
            String message = Excerpt.of(e);
            // Camel's AWS components want to be told to use the credentials that every other AWS tool finds itself.
            if (message.startsWith(DEFAULT_CREDENTIALS) && !has(DEFAULT_CREDENTIALS)) {
                return withDefault(DEFAULT_CREDENTIALS, "true").create(context);
            }
            throw new IllegalArgumentException(explain(e));
        }
    }

    @Override
    public String toString() {
        return text.split("\\?", 2)[0].replaceFirst("//.*@", "//");
    }

    /** Camel's own messages quote the address and its values. */
    private String explain(Exception failure) {
        String message = String.valueOf(failure.getMessage());
        Matcher unknown = UNKNOWN_OPTIONS.matcher(message);
        if (unknown.find()) {
            List<String> names = Pattern.compile("[?&]([^=&]+)")
                    .matcher(text)
                    .results()
                    .map(option -> option.group(1))
                    .filter(name -> (", " + unknown.group(1)).contains(", " + name + "="))
                    .toList();
            return "the " + scheme() + " component has no option " + String.join(" or ", names);
        }
        if (failure instanceof PropertyBindingException binding) {
            return "the option " + binding.getPropertyName() + " has a value that it cannot take";
        }
        return message.contains("?") ? "it is not a valid " + scheme() + " address" : Excerpt.of(failure);
    }
}
