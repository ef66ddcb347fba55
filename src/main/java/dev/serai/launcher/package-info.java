/**
 * What the launcher sets up for its whole process: the format of the log, and the export of spans. A host application has its own.
 *
 * <p>Threading: any thread. Writing a log line blocks on the output.
 */
@NullMarked
package dev.serai.launcher;

import org.jspecify.annotations.NullMarked;
