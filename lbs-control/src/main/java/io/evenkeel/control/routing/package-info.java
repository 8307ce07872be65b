/**
 * Which endpoints each client gets, and at what weights: shards, subsets, zones and datacenters. It is a pure function
 * of the routing table, so every worker gives a client the same answer.
 */
@NullMarked
package io.evenkeel.control.routing;

import org.jspecify.annotations.NullMarked;
