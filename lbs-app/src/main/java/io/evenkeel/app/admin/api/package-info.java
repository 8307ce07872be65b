/** The HTTP API's routes for reports, routing tables, status, clients, probes and metrics. openapi.yaml, among this package's resources, describes every route of the program. */
@NullMarked
package io.evenkeel.app.admin.api;

import org.jspecify.annotations.NullMarked;
