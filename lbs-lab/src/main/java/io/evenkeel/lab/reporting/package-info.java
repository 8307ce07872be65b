/** What reporting costs a server: the reporter's time for each request, and the agent's memory. Both are held to fixed budgets. */
@NullMarked
package io.evenkeel.lab.reporting;

import org.jspecify.annotations.NullMarked;
