/**
 * The store on ZooKeeper, and a ZooKeeper server to embed. Curator keeps a session open; requests go to the session
 * itself, so that none is ever repeated behind the caller's back.
 */
@NullMarked
package io.evenkeel.db.zookeeper;

import org.jspecify.annotations.NullMarked;
