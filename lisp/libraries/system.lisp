;;;; Going through the door in main.rs, and the environment. A request is a list of strings, and the
;;;; reply is a string, or a list of the reason why there is none.

(defconstant %for-ever 1000000000000 "A patience, in milliseconds, that only the time limit ends.")

(defun %timed-out-p (reply)
  (and (consp reply) (%starts-with-p "it timed out" (car reply))))

(defun %request (patience words)
  "Return the door's reply. A refusal is an error whatever the caller does with other failures."
  (let ((reply (%door patience words)))
    (when (consp reply)
      (when (%starts-with-p "not allowed" (car reply))
        (error "~a" (car reply)))
      (%while (and (eq patience %for-ever) (%timed-out-p reply)))) ; until the time limit strikes
    reply))

(defun %os (&rest words)
  (let ((reply (%request %for-ever words)))
    (if (consp reply) (error "~a" (car reply)) reply)))

(defun %os-or-nil (&rest words)
  (let ((reply (%request %for-ever words)))
    (if (consp reply) nil reply)))

;;; Text and octets. A reply that is not UTF-8 comes as U+FFFF and then a character for each octet.

(%defprimitive %decode (bytes) (%type-error bytes 'string))

(defun %raw-p (reply)
  (and (> (%size reply) 0) (eq (%id (%ref reply 0)) 65535)))

(defun %reply-text (reply)
  (if (%raw-p reply) (%from reply 1) reply))

(defun %reply-octets (reply)
  (if (%raw-p reply) (map 'vector #'char-code (%from reply 1)) (%utf-8 reply)))

(defun %utf-8-size (text)
  (let ((size (%size text)) (i (%size text)))
    (%while (>= (setq i (- i 1)) 0)
      (when (> (%id (%ref text i)) 127)
        (setq size (+ size (%utf-8-extra (%id (%ref text i)))))))
    size))

(defun %utf-8-extra (code)
  (cond ((< code 128) 0) ((< code 2048) 1) ((< code 65536) 2) (t 3)))

(defun %utf-8 (text)
  (let ((octets (%object nil)))
    (dotimes (i (%size text) octets)
      (let* ((code (%id (%ref text i))) (extra (%utf-8-extra code)))
        (%push (+ (nth extra '(0 192 224 240)) (ash code (* -6 extra))) octets)
        (%while (>= (decf extra) 0)
          (%push (+ 128 (logand (ash code (* -6 extra)) 63)) octets))))))

(defun %from-utf-8 (octets)
  (let ((text (%object t)) (rest (%listed octets)))
    (flet ((check (true) (unless true (error "The octets are not valid UTF-8."))))
      (%while rest
        (let* ((lead (pop rest))
               (extra (cond ((< lead 128) 0) ((< lead 224) 1) ((< lead 240) 2) (t 3)))
               (code (- lead (nth extra '(0 192 224 240)))))
          (dotimes (i extra)
            (check (and rest (>= code 0) (<= 128 (car rest) 191)))
            (setq code (+ (* code 64) (- (pop rest) 128))))
          (%push (code-char code) text))))
    text))

(defun %latin-1-p (format)
  (case (%first-atom format)
    ((:utf-8 :utf8 :default :ascii :us-ascii) nil)
    ((:latin-1 :latin1 :iso-8859-1) t)
    (t (%unsupported (format nil "The encoding ~s" format)))))

(defun sb-ext:string-to-octets (string &key (external-format :utf-8) (start 0) end)
  "Return STRING encoded as a vector of octets."
  (if (%latin-1-p external-format)
      (map 'vector (lambda (char) (%check-type (char-code char) '(mod 256)))
           (subseq string start end))
      (%utf-8 (subseq (%check string stringp string) start end))))

(defun sb-ext:octets-to-string (octets &key (external-format :utf-8) (start 0) end)
  "Return the string that OCTETS encode."
  (if (%latin-1-p external-format)
      (map 'string #'code-char (subseq octets start end))
      (%from-utf-8 (subseq octets start end))))

(defun babel:string-to-octets (string &key (encoding :utf-8))
  "Return STRING encoded as a vector of octets."
  (sb-ext:string-to-octets string :external-format encoding))

(defun babel:octets-to-string (octets &key (encoding :utf-8))
  "Return the string that OCTETS encode."
  (sb-ext:octets-to-string octets :external-format encoding))

(defun %quotes (text)
  "Return TEXT with double quotes for its single ones: strings in the library cannot hold any."
  (%replace-all "'" (%make t #\") text))

;;; The environment

(defun %getenv (name)
  (let ((value (%os-or-nil "env" name)))
    (and value (%reply-text value))))

(defun sb-ext:exit (&rest options)
  "Signal an error: a form cannot end the agent."
  (error "A form cannot exit the agent. To finish, give your answer."))

(defun sb-ext:quit (&rest options) "Like SB-EXT:EXIT." (sb-ext:exit))
(defun uiop:quit (&rest options) "Like SB-EXT:EXIT." (sb-ext:exit))
(defun sb-ext:gc (&rest options) "Return NIL: memory is freed as soon as it is let go." nil)

(defun ql:quickload (systems &key silent verbose)
  "Return the list of SYSTEMS if they are all built in. Nothing can be downloaded."
  (let ((known '("dexador" "quri" "shasht" "uiop" "asdf" "cl-ppcre" "alexandria" "split-sequence"
                 "babel" "cl-base64")))
    (dolist (system (%listify systems) (%listify systems))
      (unless (member system known :test #'string-equal)
        (error "The library ~(~a~) is not available, and none can be loaded. Built in are ~
                ~{~a~^, ~}: use dexador for HTTP and shasht for JSON."
               system (remove "asdf" known :test #'equal))))))

(defun require (name &optional pathname)
  "Like QL:QUICKLOAD, but return NIL."
  (ql:quickload name)
  nil)

(defun provide (name)
  "Return true: modules are not tracked."
  t)
