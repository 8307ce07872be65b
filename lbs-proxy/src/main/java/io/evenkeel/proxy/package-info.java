/**
 * Takes reports in and forwards each to the owner of its service. A proxy stores nothing; while an owner cannot be
 * reached, it holds the newest report of each endpoint and no more.
 */
@NullMarked
package io.evenkeel.proxy;

import org.jspecify.annotations.NullMarked;
