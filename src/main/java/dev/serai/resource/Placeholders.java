package dev.serai.resource;

import java.util.function.UnaryOperator;
import java.util.regex.Matcher;
import java.util.regex.Pattern;

/**
 * Fills {@code {{env:X}}} and {@code {{property}}} in the values of resource files.
 *
 * @param resolver throws {@link IllegalArgumentException} for a placeholder without a value
 * @param ifUnset an error for a bus that is to run; a warning for a check made where the secrets are not
 */
public record Placeholders(UnaryOperator<String> resolver, Finding.Severity ifUnset) {
    /** Leaves them as they are. */
    public static final Placeholders NONE = new Placeholders(text -> text, Finding.Severity.ERROR);

    private static final Pattern PLACEHOLDER = Pattern.compile("\\{\\{[^{}]*}}");

    String resolve(String text, String field, Source source) {
        if (!text.contains("{{")) {
            return text;
        }
        return PLACEHOLDER.matcher(text).replaceAll(placeholder -> {
            try {
                return Matcher.quoteReplacement(resolver.apply(placeholder.group()));
            } catch (IllegalArgumentException unset) {
                source.unresolved(ifUnset, field, placeholder.group() + " has no value; set that variable or property");
                return Matcher.quoteReplacement(placeholder.group());
            }
        });
    }
}
