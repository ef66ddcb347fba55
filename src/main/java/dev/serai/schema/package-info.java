/** JSON Schema: compiling, validating, inferring and fetching. */
@NullMarked
package dev.serai.schema;

import org.jspecify.annotations.NullMarked;
