package io.evenkeel.db;

import static com.google.protobuf.ByteString.copyFromUtf8;
import static io.evenkeel.db.Rig.TEXT;
import static io.evenkeel.db.Rig.eventually;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.junit.jupiter.api.parallel.ExecutionMode.CONCURRENT;

import io.etcd.jetcd.api.AuthEnableRequest;
import io.etcd.jetcd.api.AuthGrpc;
import io.etcd.jetcd.api.AuthRoleAddRequest;
import io.etcd.jetcd.api.AuthRoleGrantPermissionRequest;
import io.etcd.jetcd.api.AuthUserAddRequest;
import io.etcd.jetcd.api.AuthUserGrantRoleRequest;
import io.etcd.jetcd.api.Permission;
import io.evenkeel.api.InvalidValueException;
import io.evenkeel.api.secrets.SecretFiles;
import io.evenkeel.db.store.StoreLogin;
import io.evenkeel.db.store.StoreOptions;
import io.evenkeel.db.store.StoreTls;
import io.evenkeel.testkit.Authority;
import io.evenkeel.testkit.Certificates;
import io.evenkeel.testkit.StoreCluster;
import io.grpc.Channel;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.StandardCopyOption;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.UUID;
import java.util.stream.Stream;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.api.parallel.Execution;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.EnumSource;
import org.junit.jupiter.params.provider.ValueSource;

/** TLS and authentication, against both real servers. */
@Execution(CONCURRENT)
class AccessTest {
    static final String PASSWORD = "correct horse";

    /** For the tests that only read them, since an RSA key takes a second to make. */
    private static Certificates shared;

    private final Rig rig = new Rig();

    @TempDir
    Path folder;

    @BeforeAll
    static void makeCertificates(@TempDir Path own) throws IOException {
        shared = Certificates.create(own, "127.0.0.1");
    }

    @AfterEach
    void close() throws Exception {
        rig.close();
    }

    @ParameterizedTest
    @EnumSource(names = {"ZOOKEEPER", "ETCD"})
    void eachSideOfMutualTlsChecksTheOtherAndARenewedCertificateIsTakenUp(Backend backend) throws IOException {
        Certificates ours = Certificates.create(folder.resolve("ours"), "127.0.0.1");
        Certificates theirs = Certificates.create(folder.resolve("theirs"), "127.0.0.1");
        String address = secure(backend, ours).address();
        new Worker(rig.db(address, tls(ours, ours)), "a").awaitWriting();

        RoutingDb unknownClient = rig.db(address, tls(ours, theirs));
        assertRefused(unknownClient, rig.db(address, tls(theirs, ours)), rig.db(address));

        Files.copy(ours.clientKey(), theirs.clientKey(), StandardCopyOption.REPLACE_EXISTING);
        Files.copy(ours.clientCertificate(), theirs.clientCertificate(), StandardCopyOption.REPLACE_EXISTING);
        eventually().until(() -> unknownClient.revision() > 0);
    }

    @ParameterizedTest
    @EnumSource(names = {"ZOOKEEPER", "ETCD"})
    void aServerWhoseCertificateNamesAnotherHostIsRefused(Backend backend) throws IOException {
        Certificates elsewhere = Certificates.create(folder, "127.0.0.9");

        assertRefused(rig.db(secure(backend, elsewhere).address(), tls(elsewhere, elsewhere)));
    }

    @Test
    void whatAUserMakesInZooKeeperIsClosedToOthers() throws IOException {
        String address = Backend.ZOOKEEPER.shared().address() + "/" + UUID.randomUUID();
        Worker worker = new Worker(rig.db(address, login(PASSWORD)), "a");
        worker.awaitWriting();

        assertThat(rig.db(address, login(PASSWORD)).folder("texts", TEXT).names())
                .containsExactly("probe");
        for (RoutingDb stranger : List.of(rig.db(address), rig.db(address, login("wrong")))) {
            assertThatThrownBy(() -> stranger.folder("texts", TEXT).get("probe"))
                    .hasMessageContaining("is denied");
            assertThatThrownBy(() -> stranger.folder("texts", TEXT).put("new", "", Condition.NONE))
                    .hasMessageContaining("is denied");
        }
    }

    @ParameterizedTest
    @EnumSource(names = {"ETCD", "LATEST_ETCD"})
    void anEtcdUserNeedsOnlyItsPrefixAndLogsInAgainWhenItsTokenIsVoid(Backend backend) throws IOException {
        StoreCluster etcd = rig.own(backend.cluster(1, "--bcrypt-cost=4"));
        Worker worker = new Worker(rig.db(etcd.address(), login(PASSWORD)), "a");
        worker.awaitWriting();

        requireLogins(rig.channel(etcd));

        worker.folder.put("enabled", "", Condition.NONE);
        assertThatThrownBy(rig.db(etcd.address())::revision).hasMessageContaining("access is denied");
        assertThatThrownBy(rig.db(etcd.address() + "/other", login(PASSWORD))::revision)
                .hasMessageContaining("access is denied");
        assertThatThrownBy(rig.db(etcd.address(), login("wrong horse"))::revision)
                .hasMessageContaining("invalid user ID or password")
                .hasMessageNotContaining("horse");

        Replica<String> replica = Replica.of(worker.folder);
        etcd.kill(0);
        etcd.start(0);
        worker.awaitWriting();
        assertThat(replica.onReaching(worker.folder.put("restarted", "", Condition.NONE)))
                .containsKeys("enabled", "restarted");
    }

    @Test
    void aPasswordThatWasSavedOnWindowsReadsLikeAnyOther() throws IOException {
        assertThat(login("\uFEFF" + PASSWORD + "\r").login().orElseThrow().readPassword())
                .isEqualTo(PASSWORD);
    }

    @Test
    void aFileThatCannotBeUsedIsNamedAtTheStart() throws IOException {
        Certificates files = shared;
        Optional<Path> certificate = Optional.of(files.clientCertificate());
        Optional<Path> key = Optional.of(files.clientKey());
        Map.of(
                        "store CA",
                                new StoreOptions(
                                        Optional.of(new StoreTls(key, certificate, key)),
                                        Optional.empty(),
                                        Optional.empty()),
                        "store key",
                                new StoreOptions(
                                        Optional.of(new StoreTls(Optional.empty(), certificate, certificate)),
                                        Optional.empty(),
                                        Optional.empty()),
                        "store password file", login(""))
                .forEach((field, options) -> assertThatThrownBy(
                                () -> rig.db(Backend.ETCD.shared().address(), options))
                        .isInstanceOfSatisfying(
                                InvalidValueException.class,
                                e -> assertThat(e.field()).isEqualTo(field)));
    }

    @Test
    void aCertificateAndItsKeyMayShareAFileThatWasSavedOnWindows() throws IOException {
        Certificates files = shared;
        String both = Files.readString(files.clientCertificate()) + Files.readString(files.clientKey());
        Optional<Path> file =
                Optional.of(Files.writeString(folder.resolve("both.pem"), "\uFEFF" + both.replace("\n", "\r\n")));

        assertThat(new StoreTls(Optional.empty(), file, file).keyManagers()).isPresent();
    }

    @ParameterizedTest
    @ValueSource(strings = {"", " ", "\uFEFF", "\n\uFEFF", "\n  ", "\r\n", "\n# The issuer\n"})
    void everyCertificateOfAChainIsReadHoweverItsFilesWereJoined(String between) throws IOException {
        Certificates files = shared;
        String chain = Files.readString(files.clientCertificate()).strip() + between + Files.readString(files.ca());

        assertThat(SecretFiles.certificates("chain", Files.writeString(folder.resolve("chain"), chain)))
                .hasSize(2);
    }

    @Test
    void aChainThatIsCutOrDamagedAnywhereIsRefusedOrReadWhole() throws IOException {
        Certificates files = shared;
        String leaf = Files.readString(files.clientCertificate());
        String chain = leaf + Files.readString(files.ca()).strip();

        for (int at = leaf.length() + 1; at < chain.length(); at++) {
            for (String damaged :
                    List.of(chain.substring(0, at), chain.substring(0, at - 1) + "?" + chain.substring(at))) {
                Path file = Files.writeString(folder.resolve("chain"), damaged);
                try {
                    assertThat(SecretFiles.certificates("chain", file))
                            .as(damaged)
                            .hasSize(2);
                } catch (InvalidValueException refused) {
                    assertThat(refused.expected()).contains("PEM");
                }
            }
        }
    }

    @Test
    void aCertificateThatIsCommentedOutStaysOut() throws IOException {
        Certificates files = shared;
        String text =
                Files.readString(files.clientCertificate()).replaceAll("(?m)^", "# ") + Files.readString(files.ca());

        assertThat(SecretFiles.certificates("CA", Files.writeString(folder.resolve("ca"), text)))
                .hasSize(1);
    }

    @Test
    void theKeyOfAnotherCertificateIsRefused() throws IOException {
        Certificates theirs = Certificates.create(folder.resolve("theirs"), "127.0.0.1");
        StoreTls mixed = new StoreTls(
                Optional.empty(), Optional.of(shared.clientCertificate()), Optional.of(theirs.clientKey()));

        assertThatThrownBy(mixed::keyManagers).hasMessageContaining("the key of the first certificate");
    }

    @Test
    void anEd25519KeyMatchesItsCertificate() throws IOException {
        Path certificate = folder.resolve("ed.pem");
        Path key = folder.resolve("ed.key");
        new Authority(folder.resolve("ed-ca.pem")).issueEd25519("ed", certificate, key);

        assertThat(SecretFiles.certifiedKey("cert", certificate, "key", key).chain())
                .hasSize(1);
    }

    private StoreCluster secure(Backend backend, Certificates files) {
        return rig.own(backend == Backend.ETCD ? StoreCluster.etcd(files) : StoreCluster.zookeeper(files));
    }

    private static StoreOptions tls(Certificates trusted, Certificates own) {
        return new StoreOptions(
                Optional.of(new StoreTls(
                        Optional.of(trusted.ca()), Optional.of(own.clientCertificate()), Optional.of(own.clientKey()))),
                Optional.empty(),
                Optional.empty());
    }

    private StoreOptions login(String password) throws IOException {
        Path file = Files.writeString(Files.createTempFile(folder, "password", ""), password + "\n");
        return new StoreOptions(Optional.empty(), Optional.of(new StoreLogin("lb", file)), Optional.empty());
    }

    /** Side by side, since each keeps trying until its time is up. */
    private static void assertRefused(RoutingDb... clients) {
        List<Replica<String>> replicas = new ArrayList<>();
        for (RoutingDb db : clients) {
            Replica<String> replica = new Replica<>();
            replicas.add(replica);
            db.folder("texts", TEXT).watch(replica);
        }
        eventually().until(() -> Stream.of(clients).allMatch(db -> db.problem().isPresent()));
        assertThat(replicas).allMatch(replica -> replica.batches().isEmpty());
    }

    /** Makes the user "lb" as the manual says, and turns authentication on. */
    static void requireLogins(Channel etcd) {
        AuthGrpc.AuthBlockingStub auth = AuthGrpc.newBlockingStub(etcd);
        for (String name : List.of("root", "lb")) {
            auth.userAdd(AuthUserAddRequest.newBuilder()
                    .setName(name)
                    .setPassword(PASSWORD)
                    .build());
            auth.roleAdd(AuthRoleAddRequest.newBuilder().setName(name).build());
            auth.userGrantRole(AuthUserGrantRoleRequest.newBuilder()
                    .setUser(name)
                    .setRole(name)
                    .build());
        }
        auth.roleGrantPermission(AuthRoleGrantPermissionRequest.newBuilder()
                .setName("lb")
                .setPerm(Permission.newBuilder()
                        .setPermType(Permission.Type.READWRITE)
                        .setKey(copyFromUtf8("/evenkeel/"))
                        .setRangeEnd(copyFromUtf8("/evenkeel0")))
                .build());
        auth.authEnable(AuthEnableRequest.getDefaultInstance());
    }
}
