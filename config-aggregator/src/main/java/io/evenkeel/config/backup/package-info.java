/**
 * Copies of the stored configuration, with its history, in a form that belongs to no store. A backup proves itself whole before
 * any of it is used.
 */
@NullMarked
package io.evenkeel.config.backup;

import org.jspecify.annotations.NullMarked;
