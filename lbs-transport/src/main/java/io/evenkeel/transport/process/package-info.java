/**
 * What every long-running process needs, whether it is a server or an agent. That is an owner for its threads, a way
 * to fail with one line, and a word to systemd once it is ready.
 */
@NullMarked
package io.evenkeel.transport.process;

import org.jspecify.annotations.NullMarked;
