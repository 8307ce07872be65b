/**
 * Reports a server's load. {@link io.evenkeel.client.report.Reporter} is the way in. Requests only touch a few counters;
 * everything that can wait or fail happens on a thread of the reporter's own.
 */
@NullMarked
package io.evenkeel.client.report;

import org.jspecify.annotations.NullMarked;
