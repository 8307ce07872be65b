/** Clients' own load reports, from the real clients to the weights. */
package io.evenkeel.lab.calls;
