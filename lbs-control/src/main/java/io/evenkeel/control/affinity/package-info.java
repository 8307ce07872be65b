/**
 * The control law's stage for services whose clients pick by a key. There a weight is a share of the keys, which is not quite a
 * share of the requests, and each change of it costs cache misses. This stage shows the law the requests, turns its answer into
 * shares of the keys, and finds keys that are too hot for any endpoint.
 */
@NullMarked
package io.evenkeel.control.affinity;

import org.jspecify.annotations.NullMarked;
