/** The commands with which an operator acts on a running fleet. Each is a thin client of the HTTP API. */
@NullMarked
package io.evenkeel.app.cli.drain;

import org.jspecify.annotations.NullMarked;
