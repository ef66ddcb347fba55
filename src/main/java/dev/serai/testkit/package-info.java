/** For JUnit 5: a bus inside a test, and assertions on what an engine holds. */
@NullMarked
package dev.serai.testkit;

import org.jspecify.annotations.NullMarked;
