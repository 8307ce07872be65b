/** Measures the client library's pickers beside those of grpc-java. All run inside a real channel, through its public API. */
@NullMarked
package io.evenkeel.lab.picking;

import org.jspecify.annotations.NullMarked;
