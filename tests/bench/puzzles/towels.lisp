;; The ways to make each design out of patterns, with a memo keyed by what is left of it.
(defparameter *patterns* '("r" "wr" "b" "g" "bwu" "rb" "gb" "br" "w" "ur" "ub" "ggr" "u"))
(defun ways (design memo)
  (if (string= design "")
      1
      (multiple-value-bind (known found) (gethash design memo)
        (if found
            known
            (setf (gethash design memo)
                  (loop for pattern in *patterns*
                        when (and (<= (length pattern) (length design))
                                  (string= pattern design :end2 (length pattern)))
                          sum (ways (subseq design (length pattern)) memo)))))))
(defun design (seed)
  (with-output-to-string (out)
    (dotimes (i 40)
      (setf seed (mod (* seed 48271) 2147483647))
      (write-char (char "rwbgu" (mod seed 5)) out))))
(format t "~d~%" (loop for seed from 1 to 4000
                       sum (ways (design seed) (make-hash-table :test 'equal))))
