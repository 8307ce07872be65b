/** The agent, which reports for processes that cannot be changed. Each endpoint is a {@code Ward} with threads of its own, so that one that hangs does not silence the others. It must stay small: it runs beside every server. */
@NullMarked
package io.evenkeel.agent;

import org.jspecify.annotations.NullMarked;
