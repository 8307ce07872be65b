/**
 * Reads keys, certificates and tokens from files, for the store and the listeners alike. Its libraries are optional
 * dependencies, so that they do not reach the applications that use lbs-client.
 */
@NullMarked
package io.evenkeel.api.secrets;

import org.jspecify.annotations.NullMarked;
