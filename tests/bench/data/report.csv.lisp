(length (with-output-to-string (out)
          (loop for (id date nil customer cents) in (rest (parse-csv *input*))
                do (format out "~8a ~a ~20a ~10,2f~%"
                           id date customer (/ (parse-integer cents) 100.0)))))
