import java.io.BufferedReader;
import java.io.File;
import java.io.InputStreamReader;
import java.net.InetAddress;
import java.net.ServerSocket;
import java.net.Socket;
import java.nio.charset.StandardCharsets;
import java.nio.file.Files;
import java.util.Arrays;
import java.util.stream.Collectors;
import org.apache.hadoop.conf.Configuration;
import org.apache.hadoop.fs.FileSystem;
import org.apache.hadoop.fs.Path;
import org.apache.hadoop.fs.permission.FsPermission;
import org.apache.hadoop.hdfs.MiniDFSCluster;

/**
 * A name node and a data node on loopback, kept in the directory that is the only argument.
 *
 * <p>Once they are up, the file {@code ports} there has the name node's port and a control port.
 * The latter takes one line for each connection, and answers through Hadoop's own client.
 */
public final class Cluster {
  private final MiniDFSCluster cluster;
  private MiniDFSCluster.DataNodeProperties stopped;

  private Cluster(File directory) throws Exception {
    Configuration conf = new Configuration();
    conf.set("dfs.blocksize", "4m");
    conf.set("dfs.replication", "1");
    cluster = new MiniDFSCluster.Builder(conf, new File(directory, "data")).build();
    cluster.waitActive();
    FileSystem fs = cluster.getFileSystem();
    fs.mkdirs(new Path("/arrays"));
    fs.setPermission(new Path("/arrays"), new FsPermission((short) 0777));
  }

  private byte[] answer(String command, String argument) throws Exception {
    FileSystem fs = cluster.getFileSystem();
    switch (command) {
      case "cat":
        try (var file = fs.open(new Path(argument))) {
          return file.readAllBytes();
        }
      case "ls":
        return Arrays.stream(fs.listStatus(new Path(argument)))
            .map(file -> file.getPermission() + " " + file.getPath().getName() + "\n")
            .collect(Collectors.joining())
            .getBytes(StandardCharsets.UTF_8);
      case "chmod":
        String[] modeAndPath = argument.split(" ", 2);
        fs.setPermission(new Path(modeAndPath[1]), new FsPermission(modeAndPath[0]));
        break;
      case "stop":
        stopped = cluster.stopDataNode(Integer.parseInt(argument));
        break;
      case "start":
        cluster.restartDataNode(stopped, true);
        cluster.waitActive();
        cluster.triggerBlockReports();
        break;
      default:
        throw new IllegalArgumentException(command);
    }
    return new byte[0];
  }

  public static void main(String[] args) throws Exception {
    File directory = new File(args[0]);
    Cluster self = new Cluster(directory);
    try (var control = new ServerSocket(0, 0, InetAddress.getByName("127.0.0.1"))) {
      String ports = self.cluster.getNameNodePort() + " " + control.getLocalPort() + "\n";
      Files.writeString(new File(directory, "ports").toPath(), ports);
      while (true) {
        try (Socket socket = control.accept()) {
          var input = new InputStreamReader(socket.getInputStream(), StandardCharsets.UTF_8);
          String[] words = new BufferedReader(input).readLine().split(" ", 2);
          byte[] answer = self.answer(words[0], words[1]);
          socket.getOutputStream().write('+');
          socket.getOutputStream().write(answer);
        } catch (Exception error) {
          error.printStackTrace();
        }
      }
    }
  }
}
