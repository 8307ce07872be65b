/** The commands with which an operator acts on a running fleet. Each is a thin client of the HTTP API. */
@NullMarked
package io.evenkeel.app.operate;

import org.jspecify.annotations.NullMarked;
