/**
 * How a worker connects to endpoints, for every source that calls them. Nothing here blocks, looks up a name or follows a
 * redirect, so a connection goes to a listed IP address or nowhere.
 */
@NullMarked
package io.evenkeel.sources.dial;

import org.jspecify.annotations.NullMarked;
