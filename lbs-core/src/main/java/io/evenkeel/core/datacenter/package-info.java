/**
 * Learns other datacenters' endpoints, by being an xDS client of their workers. A service's owner stores what it learns
 * in the service's own table, so the last list outlives an outage of the peer and a restart here.
 */
@NullMarked
package io.evenkeel.core.datacenter;

import org.jspecify.annotations.NullMarked;
