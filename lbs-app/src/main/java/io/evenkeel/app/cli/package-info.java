/**
 * What commands have in common: how they fail, how flags are read, and how the operator's commands reach a server.
 */
@NullMarked
package io.evenkeel.app.cli;

import org.jspecify.annotations.NullMarked;
