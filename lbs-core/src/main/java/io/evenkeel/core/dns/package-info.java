/**
 * The read side for proxies without xDS, such as HAProxy and NGINX: each service's assignment as DNS SRV records. It is
 * the authority for {@code evenkeel.}, answers from the tables that xDS serves, and asks no other server.
 */
@NullMarked
package io.evenkeel.core.dns;

import org.jspecify.annotations.NullMarked;
