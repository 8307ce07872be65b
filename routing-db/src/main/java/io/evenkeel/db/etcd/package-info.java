/**
 * The store on etcd 3.4 or later, through jetcd's gRPC stubs. jetcd's own client is not used: it sets no deadlines,
 * keeps sending to a member that has stopped answering, and resumes watches behind the caller's back.
 */
@NullMarked
package io.evenkeel.db.etcd;

import org.jspecify.annotations.NullMarked;
