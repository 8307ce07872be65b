/**
 * {@code drain} and {@code undrain}, with which an operator takes an endpoint out of rotation and puts it back. Each
 * is a thin client of the HTTP API.
 */
@NullMarked
package io.evenkeel.app.cli.drain;

import org.jspecify.annotations.NullMarked;
