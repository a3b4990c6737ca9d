"""A small Qt program for the hands to work on. Signatures go to the file that it is given."""

import os
import sys
from pathlib import Path

from PySide6 import QtWidgets as qt

book = Path(sys.argv[1])
book.with_suffix(".started").write_text(f"{os.getpid()} {' '.join(os.environ)}", encoding="utf-8")

app = qt.QApplication(["guestbook"])
window = qt.QWidget(windowTitle="Guest book")
form = qt.QFormLayout(window)
name, pin = qt.QLineEdit(), qt.QLineEdit("hunter2-pin", echoMode=qt.QLineEdit.EchoMode.Password)
returning, status = qt.QCheckBox("Coming again"), qt.QLabel("Nobody has signed")
form.addRow("Name:", name)
form.addRow("Door code:", pin)
form.addRow(returning)
form.addRow(status)


def sign():
    with book.open("a", encoding="utf-8") as file:
        file.write(f"{name.text()},{returning.isChecked()},{pin.text()}\n")
    status.setText(f"Thank you, {name.text()}")


def ask():
    if qt.QMessageBox.question(window, "Really?", "Leave?") == qt.QMessageBox.StandardButton.Yes:
        app.quit()


for title, action in [
    ("Sign", sign),
    ("Leave", ask),
    ("Broken", None),
    ("More", None),
    ("More", None),
]:
    form.addRow(button := qt.QPushButton(title))
    button.clicked.connect(action or (lambda: None))
form.addRow(qt.QPushButton("Locked", enabled=False))
form.addRow(big := qt.QPushButton("Sign here"))
big.setSizePolicy(qt.QSizePolicy.Policy.Expanding, qt.QSizePolicy.Policy.Expanding)
big.clicked.connect(sign)
window.showFullScreen() if "--full" in sys.argv else window.show()
app.exec()
