/**
 * The HTTP API and the dashboard, as routes that a listener serves. Nothing here opens a socket or reads a flag.
 */
@NullMarked
package io.evenkeel.app.admin;

import org.jspecify.annotations.NullMarked;
