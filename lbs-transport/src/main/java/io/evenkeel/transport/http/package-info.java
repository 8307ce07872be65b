/**
 * Routes as plain functions from a request to a response, and the router that picks one and turns failures into JSON.
 * Nothing here touches a socket, so the same routes serve a listener and a command that works on the store directly.
 */
@NullMarked
package io.evenkeel.transport.http;

import org.jspecify.annotations.NullMarked;
