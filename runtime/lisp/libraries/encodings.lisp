;;;; Text and octets. Inside the library, BYTES are a string whose codes are below 256, which is
;;;; compact and passes the door. An ENCODING is :UTF-8, :LATIN-1, :CP1252, :OCTETS for none, or
;;;; :DEFAULT, which is UTF-8 except that any other line is read as :CP1252, and is then :GUESSED.

(%defprimitive %encode (text) (%type-error text 'simple-string))
(%defprimitive %decode (bytes) (%type-error bytes 'string)) ; the text, and whether it is :GUESSED
(%defprimitive %decode-lossily (bytes) (%type-error bytes 'string))

(defun %octets (bytes)
  (map 'vector #'char-code bytes))

(defun %bytes (octets)
  (let ((bytes (%object t)) (octets (%simple (coerce octets 'vector))))
    (dotimes (i (%size octets) bytes)
      (let ((octet (%ref octets i)))
        (unless (and (%fixnump octet) (<= 0 octet 255))
          (%type-error octet '(unsigned-byte 8)))
        (%push (code-char octet) bytes)))))

(defconstant %every-byte (%bytes (loop for code below 256 collect code)))
(defconstant %cp1252 (values (%decode %every-byte)) "The character that each octet stands for.")

(defun %known-encoding (name)
  (loop for (encoding . names) in '((:default) (:utf-8 :utf8 :ascii :us-ascii)
                                    (:latin-1 :latin1 :iso-8859-1) (:cp1252 :windows-1252))
        when (member name (cons encoding names) :test #'string-equal) return encoding))

(defun %encoding (format)
  (or (%known-encoding (%first-atom format))
      (%unsupported (format nil "The encoding ~s" format))))

(defun %ascii-text-p (text)
  (eq (%utf-8-size text) (%size text)))

(defun %utf-16-p (bytes)
  (or (%starts-with-p (%bytes '(255 254)) bytes) (%starts-with-p (%bytes '(254 255)) bytes)))

(defun %decoded (bytes format)
  "Return the text of BYTES. A FORMAT such as (:UTF-8 :REPLACEMENT #\\?) lets bad ones pass."
  (ecase (%encoding format)
    (:default (when (%utf-16-p bytes)
                (error "The text is UTF-16, which is not supported. Convert it, or read octets."))
              (values (%decode bytes)))
    (:latin-1 bytes)
    (:cp1252 (map 'string (lambda (byte) (%ref %cp1252 (%id byte))) bytes))
    (:utf-8 (multiple-value-bind (text foreign-p) (%decode bytes)
              (let ((mark (getf (rest (%listify format)) :replacement)))
                (cond ((not foreign-p) text)
                      (mark (%replace-all (string (code-char 65533)) (string mark)
                                          (%decode-lossily bytes)))
                      (t (error "The octets are not valid UTF-8. They may be :LATIN-1."))))))))

(defun %encoded (text encoding)
  (let ((wide (and (%memq encoding '(:latin-1 :cp1252))
                   (%scan-past %every-byte text 0 (%size text)))))
    (flet ((byte-for (char)
             (cond ((< (%id char) 256) char)
                   ((and (eq encoding :cp1252) (find char %cp1252))
                    (code-char (position char %cp1252)))
                   (t (error "The character ~a cannot be written in ~a." char encoding)))))
      (cond ((%memq encoding '(:utf-8 :default :guessed)) (%encode text))
            (wide (map 'string #'byte-for text))
            (t text)))))

(defun sb-ext:string-to-octets (string &key (external-format :utf-8) (start 0) end)
  "Return STRING encoded as a vector of octets."
  (%octets (%encoded (subseq (%check string stringp string) start end)
                     (%encoding external-format))))

(defun sb-ext:octets-to-string (octets &key (external-format :utf-8) (start 0) end)
  "Return the string that OCTETS encode."
  (%decoded (%bytes (subseq octets start end)) external-format))

(defun babel:string-to-octets (string &key (encoding :utf-8))
  "Return STRING encoded as a vector of octets."
  (sb-ext:string-to-octets string :external-format encoding))

(defun babel:octets-to-string (octets &key (encoding :utf-8))
  "Return the string that OCTETS encode."
  (sb-ext:octets-to-string octets :external-format encoding))
