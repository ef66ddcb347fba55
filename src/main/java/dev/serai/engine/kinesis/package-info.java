/** Amazon Kinesis as an engine, with its state in DynamoDB. */
@NullMarked
package dev.serai.engine.kinesis;

import org.jspecify.annotations.NullMarked;
