/**
 * The read side: routing tables in, xDS v3 out. Each resource is built and serialised once per kind of client and
 * shared by every stream. A stream remembers only what it was sent, so a slow client skips to the newest version and
 * costs no queue.
 */
@NullMarked
package io.evenkeel.core.xds;

import org.jspecify.annotations.NullMarked;
