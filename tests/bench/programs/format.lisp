(length (with-output-to-string (out)
          (dotimes (i 50000)
            (format out "~a: ~5d ~,2f~%" "row" i (/ i 8.0)))))
