/**
 * The commands that keep running: the server roles and the agent. Each gathers its flags, starts its process, and
 * waits for the end.
 */
@NullMarked
package io.evenkeel.app.cli.role;

import org.jspecify.annotations.NullMarked;
