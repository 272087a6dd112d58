"""What the corpus cannot show of Windows: windows.py BEFC WINE. `.ci/windows` puts befc.exe on Wine's path."""
import fcntl
import os
import pty
import re
import select
import shutil
import signal
import struct
import subprocess
import sys
import tempfile
import termios
import time
import tty
import unittest
from pathlib import Path

BEFC, WINE = sys.argv[1:3]
BEFC_EXE = [WINE, "befc.exe"]
EXAMPLES = Path(__file__).resolve().parent.parent / "examples"
PATIENCE = 60


class Windows(unittest.TestCase):
    def setUp(self):
        folder = tempfile.TemporaryDirectory()
        self.addCleanup(folder.cleanup)
        os.chdir(folder.name)
        shutil.copytree(EXAMPLES, "examples")

    def output(self, *command, stdin=b""):
        result = subprocess.run(command, input=stdin, capture_output=True, timeout=PATIENCE)
        self.assertEqual(result.returncode, 0, (command, result.stderr))
        return result.stdout

    def ways_to_run(self, name, code, *options):
        """The commands that run a program: compiled on Linux, compiled on Windows, and interpreted there."""
        Path(name).write_text(code + "\n")
        self.output(BEFC, name, *options, "--target", "x86_64-pc-windows-msvc")
        yield [WINE, Path(name).stem + ".exe"]
        yield [*BEFC_EXE, "run", name, *options, "--"]
        yield [*BEFC_EXE, "interpret", name, *options, "--"]

    def start(self, command, **streams):
        process = subprocess.Popen(command, **streams)
        self.addCleanup(process.communicate, timeout=PATIENCE)
        self.addCleanup(process.kill)
        return process

    def test_the_examples_of_the_readme(self):
        Path("hi.bf").write_text('"!iH">:#,_55+,@\n')
        Path("square.b98").write_text("#@&:*.a,\n")
        self.output(*BEFC_EXE, "hi.bf")
        self.assertEqual(self.output(WINE, "hi.exe"), b"Hi!\n")
        self.assertEqual(self.output(*BEFC_EXE, "run", "square.b98", stdin=b"3 12\n"), b"9 \n144 \n")
        self.assertRegex(self.output(*BEFC_EXE, "run", "examples/codesignal.bf"), b"^2 4 6 .* 70$")
        self.assertEqual(self.output(*BEFC_EXE, "run", "-", stdin=b"2 4\n7*6v\nX4-<\n"), b"38\n")
        sieve = self.output(*BEFC_EXE, "run", "examples/sieve.bf", "--memory", "unbounded", stdin=b"1000\n")
        self.assertEqual(sieve.split(), [b"76127"])
        self.output(*BEFC_EXE, "profile", "examples/primes.bf", "--html", "primes.html")
        self.assertIn("<html", Path("primes.html").read_text())

    def test_test_and_check(self):
        self.assertRegex(self.output(*BEFC_EXE, "test", "examples"), rb"[1-9]\d* passed, 0 failed")
        self.assertIn(b'"warning"', self.output(*BEFC_EXE, "check", "-e", "10/.@", "--message-format", "json"))

    def test_an_executable_needs_only_the_systems_dlls(self):
        self.output(BEFC, "examples/factorial.b98", "--target", "x86_64-pc-windows-msvc")
        headers = self.output("x86_64-w64-mingw32-objdump", "-p", "factorial.exe")
        self.assertLessEqual(set(re.findall(rb"DLL Name: (\w+)", headers)), {b"kernel32", b"ntdll", b"ucrtbase"})

    def test_a_missing_linker_is_named_with_its_package(self):
        command = [BEFC, "examples/hello.bf", "--target", "x86_64-pc-windows-msvc", "--linker", "no-such-lld-link"]
        self.assertIn(b"apt install lld", subprocess.run(command, capture_output=True).stderr)

    def test_line_tables(self):
        self.output(BEFC, "examples/hello.bf", "-g", "--target", "x86_64-pc-windows-msvc")
        self.assertIn(b"hello.bf", self.output("x86_64-w64-mingw32-objdump", "--dwarf=decodedline", "hello.exe"))

    def test_input_and_output_are_bytes(self):
        data = b"a\r\nb\n\x1a" + bytes(range(256))
        for name, code in [("copy93.bf", "~:1+!#@_,"), ("copy98.b98", "#@~,")]:
            for command in self.ways_to_run(name, code):
                self.assertEqual(self.output(*command, stdin=data), data)

    def test_paths_and_arguments_may_be_any_unicode(self):
        # The program drops what `y` pushes above the arguments, and prints two of them.
        for command in self.ways_to_run("ü 世界 🦀.b98", "0yfk$6k$>:#,_$' ,>:#,_@"):
            self.assertEqual(self.output(*command, "é 😀").decode(), "ü 世界 🦀.b98 é 😀")

    def test_files_and_commands(self):
        name = "".join(f"{byte // 15:x}f*{byte % 15:x}+" for byte in reversed("界.txt".encode()))
        code = f'1100 0 0{name}o 0"3 tixe"=.@'
        for command in self.ways_to_run("effects.b98", code, "--allow", "all"):
            self.assertEqual(self.output(*command), b"3 ")
            self.assertEqual(Path("界.txt").read_bytes(), b"1\n")
            Path("界.txt").unlink()

    def test_a_closed_pipe_ends_the_run_quietly(self):
        for command in self.ways_to_run("endless.bf", "1."):
            process = self.start(command, stdin=subprocess.DEVNULL, stdout=subprocess.PIPE, stderr=subprocess.PIPE)
            self.assertEqual(process.stdout.read(4), b"1 1 ")
            process.stdout.close()
            self.assertEqual((process.wait(PATIENCE), process.stderr.read()), (0, b""))

    def test_ctrl_c_keeps_the_output(self):
        # The program prints, makes a file to show that it has, and then spins.
        for command in self.ways_to_run("spin.b98", '7. 1100 0 0"ydaer"o ><', "--allow", "files"):
            process = self.start(command, stdin=subprocess.DEVNULL, stdout=subprocess.PIPE, start_new_session=True)
            self.wait_until(Path("ready").exists)
            # Wine makes Ctrl-C of SIGINT.
            os.killpg(process.pid, signal.SIGINT)
            self.assertNotEqual(process.wait(PATIENCE), 0)
            self.assertEqual(process.stdout.read(), b"7 ")
            Path("ready").unlink()

    def test_a_program_is_typed_run_and_saved_in_the_debugger(self):
        keyboard, terminal = pty.openpty()
        # Wine makes the terminal raw only at the first read, and until then Ctrl-S would stop its output.
        tty.setraw(terminal)
        fcntl.ioctl(terminal, termios.TIOCSWINSZ, struct.pack("4H", 24, 80, 0, 0))
        command = [*BEFC_EXE, "edit", "new.b98", "--allow", "files"]
        process = self.start(command, stdin=terminal, stdout=terminal, stderr=terminal)
        shown = bytearray()

        def press(keys, until):
            def is_done():
                while select.select([keyboard], [], [], 0)[0]:
                    shown.extend(os.read(keyboard, 1 << 16))
                return until()

            os.write(keyboard, keys)
            self.wait_until(is_done)

        # Wine's console does not obey escape codes, so only files can show what has happened.
        press(b"", until=lambda: b"editing" in shown)
        press(b'1100 00"nar"vo@\x13', until=Path("new.b98").exists)
        press(b"\x12", until=Path("ran").exists)
        press(b"q", until=lambda: process.poll() is not None)
        self.assertEqual(process.returncode, 0)
        self.assertEqual(Path("new.b98").read_text().splitlines(), ['1100 00"nar"v', " " * 12 + "o", " " * 12 + "@"])

    def wait_until(self, condition):
        deadline = time.monotonic() + PATIENCE
        while not condition():
            self.assertLess(time.monotonic(), deadline)
            time.sleep(0.02)


unittest.main(argv=sys.argv[:1] + sys.argv[3:])
