/**
 * Who is calling, and what they may do. Callers prove themselves with a bearer token or a certificate; every secret
 * comes from a file, and files are read again when they change.
 */
@NullMarked
package io.evenkeel.transport.access;

import org.jspecify.annotations.NullMarked;
