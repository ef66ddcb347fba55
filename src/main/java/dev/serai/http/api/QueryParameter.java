package dev.serai.http.api;

/** A query parameter in the OpenAPI document. {@code type} is a JSON Schema type. */
record QueryParameter(String name, String type, boolean required, String description) {
    /** Belongs to every operation that has a {@link #time} parameter. */
    static final QueryParameter ZONE =
            text("zone", "The zone of each time that names none, such as Europe/Berlin or +01:00");

    /** A parameter for {@link ApiCall#time}. */
    static QueryParameter time(String name, String description) {
        return text(
                name,
                description + ". A time such as 2027-01-04 04:20, or a duration back from now such as 10 minutes");
    }

    static QueryParameter text(String name, String description) {
        return new QueryParameter(name, "string", false, description);
    }

    static QueryParameter integer(String name, String description) {
        return new QueryParameter(name, "integer", false, description);
    }

    static QueryParameter flag(String name, String description) {
        return new QueryParameter(name, "boolean", false, description);
    }

    QueryParameter asRequired() {
        return new QueryParameter(name, type, true, description);
    }
}
