/**
 * Benchmarks against real etcd and ZooKeeper: how soon a worker's services move, and what tables cost the store. The
 * figures are in docs/operate/datacenter.md and docs/operate/routing-db.md.
 */
@NullMarked
package io.evenkeel.lab.store;

import org.jspecify.annotations.NullMarked;
