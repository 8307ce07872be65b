/** Partial post replay. A proxy streams a large upload to a worker or aggregator and keeps no copy. A server that must stop answers 379 with the bytes it has, and the proxy sends those and the rest to another. */
@NullMarked
package io.evenkeel.transport.upload;

import org.jspecify.annotations.NullMarked;
