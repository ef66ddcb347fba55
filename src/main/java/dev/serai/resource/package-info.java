/** Resources as users write them. The records here are the one declaration of every field, its type and its default. */
@NullMarked
package dev.serai.resource;

import org.jspecify.annotations.NullMarked;
