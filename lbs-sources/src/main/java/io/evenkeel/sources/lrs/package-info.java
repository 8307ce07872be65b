/**
 * Learns from clients how their calls went, over Envoy's Load Reporting Service, which gRPC speaks too. A client reports to
 * whichever worker it is connected to: {@code LoadStatsService} takes that, {@code CallForwarder} sums it and sends it to each
 * service's owner, and there {@code ClientCallSource} makes measurements of it.
 */
@NullMarked
package io.evenkeel.sources.lrs;

import org.jspecify.annotations.NullMarked;
